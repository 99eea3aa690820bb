"""From the tables that users have to the column views that the core reads."""
