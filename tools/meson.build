# From the bottom up. A folder may use only those in earlier rows.
layers = [
    ['cli'],
    ['api', 'timeline'],
    ['helper', 'uxfs', 'uxrun', 'uxd'],
]
tool_sources = {}
foreach layer : layers
    foreach folder : layer
        subdir(folder)
        tool_sources += {folder: module['sources']}
        layer_rules += ['--module', 'tools' / folder] + module['public']
    endforeach
    layer_rules += '--next-layer'
endforeach

cli = declare_dependency(
    link_with: static_library('uxcli', tool_sources['cli'], dependencies: runner),
    include_directories: include_directories('.'),
    dependencies: runner,
)
timeline = declare_dependency(
    link_with: static_library('uxtimeline', tool_sources['timeline'], dependencies: [cli, ncurses]),
)
api = declare_dependency(
    link_with: static_library('uxapi', tool_sources['api'], api_schema, dependencies: cli),
)
