# These call the libraries directly. They need no root and no mount.
unit = executable(
    'unit',
    'git_merge.c',
    'policy.c',
    'rpc.c',
    'stage.c',
    'view.c',
    include_directories: [fs_private, runner_private],
    dependencies: [criterion, runner],
)
test('unit', unit)
