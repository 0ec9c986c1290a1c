criterion = dependency('criterion', required: get_option('tests'), include_type: 'system')
if not criterion.found()
    subdir_done()
endif

probe = executable(
    'probe',
    'programs/probe.c',
    'programs/dump.c',
    include_directories: fs_private,
    dependencies: runner,
)
model = executable('model', 'programs/model.c', 'programs/dump.c', dependencies: glib)

# Each test has its own copy of these. Most of their size is debug information, which only the
# sanitizers read.
strip = get_option('b_sanitize') == 'none' ? ['--strip-debug'] : []
programs = [model]
foreach program : [uxfs, uxrun, uxd, probe]
    programs += custom_target(
        input: program,
        output: '@PLAINNAME@.copy',
        command: [find_program('objcopy'), strip, '@INPUT@', '@OUTPUT@'],
        build_by_default: true,
    )
endforeach

sources = ['support/world.c']
scenarios = [
    'accepting',
    'agent_state',
    'api',
    'appends',
    'approval',
    'as_branch',
    'audit',
    'audit_rotation',
    'baselines',
    'browser',
    'buckets',
    'busy',
    'caches',
    'checkpoints',
    'clean_guard',
    'commit',
    'conflicts',
    'control',
    'crossings',
    'databases',
    'derived',
    'directories',
    'durability',
    'everyday',
    'examples',
    'follower',
    'forks',
    'gc',
    'git',
    'git_objects',
    'git_races',
    'git_settings',
    'gitdirs',
    'hand_edits',
    'history',
    'inner_trees',
    'installs',
    'joining',
    'landing',
    'language',
    'large_commits',
    'layouts',
    'learning',
    'leftovers',
    'limits',
    'links',
    'live',
    'logins',
    'make',
    'masking',
    'mcp',
    'merge',
    'migration',
    'mount',
    'mount_approval',
    'moves',
    'network',
    'outside',
    'packing',
    'partial',
    'pathspecs',
    'persistent_state',
    'profiles',
    'project_settings',
    'protections',
    'publishing',
    'rclone',
    'renames',
    'repositories',
    'requirements',
    'restarts',
    'retention',
    'reverting',
    'review',
    'rewrites',
    'rights',
    'rules',
    'run',
    'running',
    'runs',
    'sandbox',
    'savepoints',
    'scopes',
    'settling',
    'setup',
    'software',
    'sources',
    'space',
    'stale_views',
    'starting',
    'status',
    'store',
    'stores',
    'stuck',
    'subvolumes',
    'supervision',
    'system',
    'terminal',
    'timeline',
    'timer',
    'trash',
    'turns',
    'uninstalling',
    'variables',
    'verification',
    'versions',
    'view',
    'visibility',
    'waiting',
    'worktrees',
    'writes',
]
sweeps = ['git_sweeps', 'live_model', 'live_sweeps', 'model', 'recovery']
foreach directory, names : {'scenarios': scenarios, 'sweeps': sweeps}
    foreach suite : names
        sources += custom_target(
            input: ['support/scenarios.awk', directory / suite + '.sh'],
            output: 'scenario_' + suite + '.c',
            command: [find_program('awk'), '-f', '@INPUT@'],
            capture: true,
        )
    endforeach
endforeach

# Only the programs under test need the sanitizers.
sanitized = get_option('b_sanitize') == 'none' ? [] : ['-DWORLD_SANITIZED', '-fno-sanitize=all']
tests = executable(
    'tests',
    sources,
    link_args: sanitized,
    c_args: sanitized + [
        '-DBUILD_DIRECTORY="@0@"'.format(meson.project_build_root()),
        '-DSOURCE_DIRECTORY="@0@"'.format(meson.project_source_root()),
    ],
    dependencies: [criterion, glib],
)

test(
    'uncaged',
    isolate,
    args: tests,
    depends: programs,
    timeout: 0,
    verbose: true,
)

subdir('unit')
