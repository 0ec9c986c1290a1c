latency = executable(
    'latency',
    'latency.c',
    'rig.c',
    include_directories: fs_private,
    dependencies: [fs, jansson, meson.get_compiler('c').find_library('m')],
)

benchmark('latency', isolate, args: [latency, uxfs], timeout: 0, verbose: true)
