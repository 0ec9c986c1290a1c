filters = custom_target(
    output: 'compiled-filters.c',
    command: executable(
        'filters',
        files('sandbox/filters.c'),
        include_directories: contracts,
        dependencies: dependency('libseccomp'),
    ),
    capture: true,
)

# From the bottom up. A folder may use only those in earlier rows.
layers = [
    ['systemd', 'terminal', 'watch'],
    ['net', 'sandbox'],
    ['environment'],
    ['hostaction'],
    ['job'],
]
runner_sources = []
foreach layer : layers
    foreach folder : layer
        subdir(folder)
        runner_sources += module['sources']
        layer_rules += ['--module', 'runner' / folder] + module['public']
    endforeach
    layer_rules += '--next-layer'
endforeach

runner_library = static_library(
    'uxrunner',
    filters,
    runner_sources,
    dependencies: [
        fs,
        dependency('libmnl', include_type: 'system'),
        dependency('libnftnl', include_type: 'system'),
        dependency('libsystemd', include_type: 'system').partial_dependency(includes: true),
    ],
)
runner = declare_dependency(link_with: runner_library, dependencies: fs)
runner_private = include_directories('.')
