# Holds a commit that would make git, an editor or an agent run a job's code on the host.
module = {
    'public': ['autorun.h'],
    'sources': files(
        'autorun.c',
        'entries.c',
        'guard.c',
        'repositories.c',
        'scripts.c',
        'survey.c',
        'tools.c',
        'trace.c',
        'xml.c',
        'yaml.c',
    ),
}
