# Criterion crashes under ThreadSanitizer.
no_tsan = get_option('b_sanitize') == 'thread' ? ['-fno-sanitize=thread'] : []

# These call the libraries directly. They need no root and no mount.
unit = executable(
    'unit',
    '../fuzz/target.c',
    'db.c',
    'destinations.c',
    'git_merge.c',
    'git_settings.c',
    'parsers.c',
    'patterns.c',
    'policy.c',
    'records.c',
    'rpc.c',
    'stage.c',
    'view.c',
    include_directories: ['..', fs_private, runner_private],
    dependencies: [criterion, runner],
    build_by_default: no_tsan == [],
)
test('unit', unit)
