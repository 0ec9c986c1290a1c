cli = declare_dependency(
    link_with: static_library(
        'uxcli',
        files(
            'cli/amounts.c',
            'cli/changes.c',
            'cli/dispatch.c',
            'cli/options.c',
            'cli/outside.c',
            'cli/print.c',
            'cli/review.c',
            'cli/revisions.c',
            'cli/sources.c',
            'cli/verification.c',
        ),
        dependencies: fs,
    ),
    include_directories: include_directories('.'),
    dependencies: fs,
)

timeline = declare_dependency(
    link_with: static_library(
        'uxtimeline',
        files(
            'timeline/actions.c',
            'timeline/detail.c',
            'timeline/history.c',
            'timeline/input.c',
            'timeline/screen.c',
            'timeline/search.c',
            'timeline/steps.c',
            'timeline/text.c',
            'timeline/timeline.c',
        ),
        dependencies: [cli, ncurses],
    ),
)

uxfs_sources = files(
    'uxfs/abort.c',
    'uxfs/audit.c',
    'uxfs/commit.c',
    'uxfs/diff.c',
    'uxfs/doctor.c',
    'uxfs/fsck.c',
    'uxfs/gc.c',
    'uxfs/init.c',
    'uxfs/list.c',
    'uxfs/log.c',
    'uxfs/logs.c',
    'uxfs/main.c',
    'uxfs/mount.c',
    'uxfs/mount_helper.c',
    'uxfs/patches.c',
    'uxfs/policy.c',
    'uxfs/recover.c',
    'uxfs/request.c',
    'uxfs/savepoint.c',
    'uxfs/snapshot.c',
    'uxfs/source.c',
    'uxfs/stats.c',
    'uxfs/status.c',
    'uxfs/subject.c',
    'uxfs/sudo.c',
    'uxfs/timeline.c',
    'uxfs/undo.c',
    'uxfs/unmount.c',
)
uxrun_sources = files(
    'uxrun/ask.c',
    'uxrun/main.c',
    'uxrun/report.c',
)
uxd_sources = files(
    'uxd/apt.c',
    'uxd/install.c',
    'uxd/main.c',
    'uxd/polkit.c',
    'uxd/service.c',
    'uxd/task.c',
    'uxd/undo.c',
)
