// Calls tools of `uxfs mcp` with the official clients. Usage: mcp_client.cjs old|new [OPTION...]
// Each line of standard input is a tool's name and its arguments. Each result is printed as a line of JSON.
// A line that starts with "!" is a shell command that the user runs meanwhile.
const { execSync } = require("node:child_process");
const { createRequire } = require("node:module");
const { readFileSync } = require("node:fs");

const load = createRequire("/mnt/source/.cache/agents/");
const [form, ...options] = process.argv.slice(2);
const { Client } = load(form === "old" ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = load(
    form === "old" ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio");

async function main() {
    const client = new Client({ name: "test", version: "1" },
                              form === "old" ? {} : { versionNegotiation: { mode: { pin: "2026-07-28" } } });

    await client.connect(new StdioClientTransport({ command: "uxfs", args: ["mcp", ...options], env: process.env }));
    console.log(JSON.stringify({ text: (await client.listTools()).tools.map((tool) => tool.name).join(" ") }));
    for (const [, name, given, script] of readFileSync(0, "utf8").matchAll(/^(?:(\w+) (.*)|!(.*))$/gm)) {
        if (script) {
            execSync(script);
            continue;
        }
        const result = await client.callTool({ name, arguments: JSON.parse(given) }).then(
            ({ content, isError }) => ({ text: content[0].text, failed: isError }),
            ({ code }) => ({ text: `error ${code}`, failed: true }));
        console.log(JSON.stringify(result));
    }
    await client.close();
}

main();
