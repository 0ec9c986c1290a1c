# `uxfs serve` and `uxfs mcp`: JSON-RPC on the standard streams, for programs and for models.
text = import('fs').read('schema.json')
text = text.replace('\\', '\\\\').replace('"', '\\"').replace('\n', '\\n')
api_schema = configure_file(input: 'schema_text.c.in', output: 'schema_text.c', configuration: {'text': text})

module = {
    'public': ['api.h'],
    'sources': files(
        'bounded.c',
        'dispatch.c',
        'feed.c',
        'fleet.c',
        'injob.c',
        'mcp.c',
        'methods.c',
        'owned.c',
        'schema.c',
        'subcommand.c',
        'tools.c',
        'wire.c',
    ),
}
