cli = declare_dependency(
    link_with: static_library(
        'uxcli',
        files('cli/options.c', 'cli/print.c', 'cli/review.c'),
        dependencies: fs,
    ),
    include_directories: include_directories('.'),
    dependencies: fs,
)

uxfs_sources = files(
    'uxfs/abort.c',
    'uxfs/audit.c',
    'uxfs/commit.c',
    'uxfs/diff.c',
    'uxfs/doctor.c',
    'uxfs/fsck.c',
    'uxfs/init.c',
    'uxfs/list.c',
    'uxfs/logs.c',
    'uxfs/main.c',
    'uxfs/mount.c',
    'uxfs/policy.c',
    'uxfs/stats.c',
    'uxfs/status.c',
    'uxfs/subject.c',
    'uxfs/sudo.c',
    'uxfs/unmount.c',
)
uxrun_sources = files(
    'uxrun/ask.c',
    'uxrun/limits.c',
    'uxrun/main.c',
    'uxrun/report.c',
)
