#include <fnmatch.h>
#include <string.h>

#include "bench.h"
#include "cli/cli.h"

static const struct {
    const char *name;
    void (*run)(const struct bench_options *options);
} benchmarks[] = {
    {"workload", bench_workload},   {"parallel", bench_parallel},
    {"latency", bench_latency},     {"history", bench_history},
    {"memory", bench_memory},       {"network", bench_network},
    {"sources", bench_sources},     {"git", bench_git},
    {"changes", bench_changes},     {"running", bench_running},
    {"endurance", bench_endurance}, {"agents", bench_agents},
};

bool bench_wants(const struct bench_options *options, const char *column)
{
    return !options->only || fnmatch(options->only, column, FNM_EXTMATCH) == 0;
}

static int run(int argc, char **argv)
{
    struct bench_options chosen = {0};
    const char *rounds = "0";
    bool any = false;
    const struct cli_option options[] = {
        {"rounds", 0, "N", "Take N samples of each figure", .text = &rounds},
        {"only", 0, "PATTERN", "Measure only the columns that match", .text = &chosen.only},
        {0},
    };
    struct cli_command command = {
        "bench",
        "[workload|parallel|latency|history|memory|network|sources|git|changes|running|endurance|"
        "agents] "
        "[OPTIONS]",
        "Run one benchmark, or all.", options, .optional = 1};

    TRY(cli_parse(&command, argc, argv));
    chosen.rounds = g_ascii_strtoull(rounds, NULL, 10);
    rig_begin();
    figures_begin(cli_json);
    for (size_t i = 0; i < G_N_ELEMENTS(benchmarks); i++) {
        if (command.operands[0] && strcmp(command.operands[0], benchmarks[i].name) != 0)
            continue;
        benchmarks[i].run(&chosen);
        any = true;
    }
    if (!any)
        return ux_remedy(ux_refuse(UX_USAGE, "no benchmark is named %s", command.operands[0]),
                         "see `bench --help`");
    figures_end();
    return 0;
}

int main(int argc, char **argv)
{
    cli_start("bench", argc, argv);
    int r = run(argc, argv);

    if (r == 0 || r == CLI_HELPED)
        return cli_finish(0, 1);
    cli_report();
    return 2;
}
