project(
    'uncaged', 'c',
    version: '0.1.0',
    meson_version: '>= 1.0',
    default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized', 'b_pie=true'],
)

add_project_arguments(
    '-D_GNU_SOURCE',
    '-D_FILE_OFFSET_BITS=64',
    '-DUX_VERSION="@0@"'.format(meson.project_version()),
    '-fstack-protector-strong',
    '-Wformat=2',
    '-Wmissing-prototypes',
    '-Wvla',
    '-Wno-missing-field-initializers',
    '-Wno-unused-parameter',
    language: 'c',
)

glib = dependency('glib-2.0', version: '>= 2.74', include_type: 'system')
jansson = dependency('jansson', include_type: 'system')
ncurses = dependency('ncursesw', include_type: 'system')
smartcols = dependency('smartcols', include_type: 'system')
contracts = include_directories('include')

# Under a sanitizer, the programs call some library functions through wrappers.
wrappers = static_library(
    'wrappers',
    'tests/support/asan.c',
    'tests/support/tsan.c',
    dependencies: glib,
    build_by_default: false,
)
wrapped = []
if get_option('b_sanitize') == 'thread'
    foreach name : [
        'async_queue_pop', 'async_queue_push', 'async_queue_try_pop', 'cond_wait', 'cond_wait_until',
        'mutex_lock', 'mutex_unlock', 'thread_pool_free', 'thread_pool_new_full', 'thread_pool_push',
    ]
        wrapped += declare_dependency(link_with: wrappers, link_args: '-Wl,--wrap=g_' + name)
    endforeach
elif get_option('b_sanitize').contains('address')
    wrapped += declare_dependency(link_with: wrappers, link_args: '-Wl,--wrap=sigfillset')
endif

# The path is from a folder at the top.
precompiled = get_option('b_sanitize') == 'none' ? [] : ['../tests/support/precompiled.h']

# Each folder's meson.build sets `module` to its sources and the headers that others may include.
layer_rules = []
subdir('fs')
subdir('runner')
subdir('tools')

# Here, so that the programs are at the top of the build directory, side by side as when installed.
uxfs = executable(
    'uxfs',
    tool_sources['uxfs'],
    dependencies: [api, cli, runner, smartcols, timeline],
    install: true,
)

# uxrun carries this one within it.
uxhelper = executable('uxhelper', tool_sources['helper'], include_directories: 'tools', dependencies: runner)
helper_image = custom_target(
    input: uxhelper,
    output: 'helper_image.c',
    command: [find_program('tools/uxrun/helper_image.sh'), '@INPUT@'],
    capture: true,
)
uxrun = executable('uxrun', tool_sources['uxrun'], helper_image, dependencies: [cli, runner], install: true)
uxd = executable(
    'uxd',
    tool_sources['uxd'],
    dependencies: [cli, runner, dependency('libsystemd', include_type: 'system')],
    install: true,
)

custom_target(
    output: 'layers-checked',
    command: [find_program('scripts/check-layers.py'), meson.project_source_root(), layer_rules],
    depends: [uxfs, uxrun, uxd],
    capture: true,
    build_by_default: true,
)

subdir('tools/data')

if not get_option('tests').disabled()
    isolate = find_program('scripts/isolate')
    subdir('tests')
    subdir('bench')
endif
