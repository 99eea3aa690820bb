"""Trees as tools for preparing data: ranking columns, binning them, and finding segments."""
