module = {
    'public': ['autorun.h'],
    'sources': files(
        'autorun.c',
        'entries.c',
        'guard.c',
        'jsonc.c',
        'repositories.c',
        'scripts.c',
        'survey.c',
        'toml.c',
        'tools.c',
        'xml.c',
        'yaml.c',
    ),
}
