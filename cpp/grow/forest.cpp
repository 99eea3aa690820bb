#include "grow/forest.hpp"

#include <memory>

#include "grow/finish.hpp"
#include "grow/team.hpp"

namespace hornbeam {

namespace {

std::vector<ColumnInfo> infos_of(const RankedTable& table) {
  std::vector<ColumnInfo> infos;
  for (uint32_t c = 0; c < table.n_columns(); ++c) infos.push_back(table.column(c).info);
  return infos;
}

// What a thread reuses from tree to tree.
struct Workshop {
  Workshop(const Problem& problem, Job& job, int team_size)
      : team(problem, job, team_size),
        packer(infos_of(problem.table), problem.target.n_outputs, problem.target.n_classes) {}

  Team team;
  TreePacker packer;
  TreeRows rows;
  GrownTree tree;
};

template <class Grow>
auto grow_each(const Problem& problem, const Sampler& sampler, const TreeNumbers& numbers, Job& job,
               Grow&& grow) {
  std::vector<std::invoke_result_t<Grow, Workshop&, uint64_t>> results(numbers.size());
  std::vector<std::unique_ptr<Workshop>> workshops(job.n_threads());
  job.for_each(numbers.size(), [&](std::size_t i, int thread) {
    if (!workshops[thread]) workshops[thread] = std::make_unique<Workshop>(problem, job, 1);
    Workshop& shop = *workshops[thread];
    sampler.fill(numbers[i], shop.rows);
    results[i] = grow(shop, sampler.seed_of(numbers[i]));
    job.advance();
  });
  return results;
}

}  // namespace

TreeArrays grow_tree(const Problem& problem, const Sampler& sampler, Job& job) {
  Workshop shop(problem, job, job.n_threads());
  sampler.fill(0, shop.rows);
  shop.team.grow(shop.rows, sampler.seed_of(0), shop.tree);
  return to_arrays(shop.tree, problem, shop.rows.weight_unit);
}

std::vector<TreeArrays> grow_trees(const Problem& problem, const Sampler& sampler,
                                   const TreeNumbers& numbers, Job& job) {
  return grow_each(problem, sampler, numbers, job, [&](Workshop& shop, uint64_t seed) {
    shop.team.grow_alone(shop.rows, seed, shop.tree);
    return to_arrays(shop.tree, problem, shop.rows.weight_unit);
  });
}

std::vector<std::vector<uint8_t>> grow_packed(const Problem& problem, const Sampler& sampler,
                                              const TreeNumbers& numbers, Job& job) {
  return grow_each(problem, sampler, numbers, job, [&](Workshop& shop, uint64_t seed) {
    shop.team.grow_packed(shop.rows, seed, shop.tree, shop.packer);
    return shop.packer.finish();
  });
}

}  // namespace hornbeam
