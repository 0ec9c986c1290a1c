fs_private = include_directories('.')
xxhash = dependency('libxxhash', include_type: 'system')
fs_needs = [
    glib,
    xxhash,
    jansson,
    dependency('fuse3', version: '>= 3.14', include_type: 'system'),
    dependency('libbtrfsutil', include_type: 'system'),
    dependency('libcurl', version: '>= 7.86', include_type: 'system').partial_dependency(includes: true),
    dependency('libgit2', include_type: 'system').partial_dependency(includes: true),
    dependency('libsystemd', include_type: 'system').partial_dependency(includes: true),
    dependency('libzstd', include_type: 'system'),
    dependency('lmdb', include_type: 'system'),
    dependency('nettle', include_type: 'system'),
    dependency('sqlite3', include_type: 'system').partial_dependency(includes: true),
    dependency('threads'),
    dependency('yaml-0.1', include_type: 'system').partial_dependency(includes: true),
    dependency('zlib', include_type: 'system'),
]

# Profiles are compiled in, so that the programs run from wherever they are.
profiles = {'names': '', 'texts': ''}
foreach name : [
    'apt', 'block-net', 'cargo', 'claude', 'codex', 'gemini', 'github', 'go', 'npm', 'opencode', 'pip',
]
    text = import('fs').read('policy/profiles' / name + '.policy')
    text = text.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
    profiles += {
        'names': profiles['names'] + '"' + name + '", ',
        'texts': profiles['texts'] + '"' + text + '", ',
    }
endforeach

# From the bottom up. A folder may use only those in earlier rows.
layers = [
    ['sys'],
    ['store', 'git/format'],
    ['remote'],
    ['source'],
    ['stage', 'logins'],
    ['home', 'tree'],
    ['policy', 'diff'],
    ['git', 'secrets', 'persist', 'outline'],
    ['audit', 'revision', 'autorun'],
    ['conflict', 'view', 'review', 'history/past'],
    ['publish', 'fuse', 'history/system'],
    ['commit'],
    ['txn'],
    ['control', 'migration'],
    ['workspace'],
    ['client', 'server'],
    ['history'],
]
fs_sources = []
foreach layer : layers
    foreach folder : layer
        subdir(folder)
        fs_sources += module['sources']
        layer_rules += ['--module', 'fs' / folder] + module['public']
    endforeach
    layer_rules += '--next-layer'
endforeach

fs_library = static_library(
    'uxfs',
    configure_file(input: 'policy/profiles.c.in', output: 'profiles.c', configuration: profiles),
    fs_sources,
    c_pch: precompiled,
    include_directories: [contracts, fs_private],
    dependencies: fs_needs,
)
fs = declare_dependency(
    link_with: fs_library,
    include_directories: contracts,
    dependencies: [glib, jansson, wrapped],
)
