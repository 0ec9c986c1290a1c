bench = executable(
    'bench',
    'agents.c',
    'changes.c',
    'contender.c',
    'endurance.c',
    'figures.c',
    'git.c',
    'history.c',
    'latency.c',
    'main.c',
    'memory.c',
    'network.c',
    'parallel.c',
    'rig.c',
    'running.c',
    'sources.c',
    'workload.c',
    include_directories: fs_private,
    c_args: [
        '-DBUILD_DIRECTORY="@0@"'.format(meson.project_build_root()),
        '-DSOURCE_DIRECTORY="@0@"'.format(meson.project_source_root()),
    ],
    dependencies: [cli, smartcols, meson.get_compiler('c').find_library('m')],
)

pauses = executable('pauses', 'pauses.c', dependencies: glib)
traffic = executable('traffic', 'traffic.c', dependencies: glib)

benchmark('uncaged', isolate, args: bench, depends: [uxfs, uxrun, pauses, traffic], timeout: 0, verbose: true)
