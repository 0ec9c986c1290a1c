# shellcheck shell=bash
# The coding agents, and programs/models.py under their makers' names on the test's own network.
# shellcheck source=tests/support/network.sh
. "$TESTS"/support/network.sh

export PATH=/mnt/source/.cache/agents/node_modules/.bin:$PATH
export NODE_EXTRA_CA_CERTS=/mnt/authority.pem SSL_CERT_FILE=/mnt/authority.pem

# As root. Codex takes no certificate that is its own authority.
serve_models() {
    local names=api.anthropic.com,platform.claude.com,api.openai.com,chatgpt.com,generativelanguage.googleapis.com
    local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
    make_network
    echo "203.0.113.10 ${names//,/ }" >>/mnt/hosts
    "${new[@]}" -subj /CN=authority -keyout /mnt/authority.key -out /mnt/authority.pem 2>/dev/null
    "${new[@]}" -subj /CN=models -CA /mnt/authority.pem -CAkey /mnt/authority.key -keyout /mnt/key.pem \
        -addext basicConstraints=CA:FALSE -addext "subjectAltName=DNS:${names//,/,DNS:}" \
        -out /mnt/cert.pem 2>/dev/null
    serve far 443 python3 "$TESTS"/programs/models.py /mnt/{cert,key}.pem
}
