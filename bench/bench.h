/* The benchmarks. docs/benchmark.md says what each figure covers. Any failure exits. */
#pragma once

#include <stdbool.h>

#include "figures.h"
#include "rig.h"

struct bench_options {
    unsigned rounds;  /* 0 for the benchmark's own number */
    const char *only; /* a pattern for the columns to measure, or NULL */
};

void bench_workload(const struct bench_options *options);
void bench_parallel(const struct bench_options *options);
void bench_latency(const struct bench_options *options);
void bench_history(const struct bench_options *options);
void bench_changes(const struct bench_options *options);
void bench_git(const struct bench_options *options);
void bench_memory(const struct bench_options *options);
void bench_network(const struct bench_options *options);
void bench_sources(const struct bench_options *options);
void bench_agents(const struct bench_options *options);
void bench_running(const struct bench_options *options);
void bench_endurance(const struct bench_options *options);

bool bench_wants(const struct bench_options *options, const char *column);
