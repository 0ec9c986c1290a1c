# shellcheck shell=bash
# The variables that reach a job.

# passed NAME=VALUE...: prints those of them that reach a job.
passed() {
    env "$@" uxrun -- env >"$T"/got || return
    grep -xF -f <(printf '%s\n' "$@") "$T"/got || true
}

# @test on ext4 user
a_flag_reaches_the_job_and_its_check() {
    echo data >data
    DRY_RUN=1 exits 0 uxrun --check 'printenv DRY_RUN' -- sh -c 'printenv DRY_RUN || rm data'
    did_not_say withheld
    test -e data
}

# @test on ext4 user
what_can_be_no_secret_passes() {
    mkdir "$T/tmp.aB3xK9pQ and more"
    touch 'the report of the third quarter.csv'
    harmless=('INPUT=the report of the third quarter.csv'
        EMPTY= verbose=true JOBS=16 RATIO=-0.5 SEED=1234567890 BUILD_TYPE=RelWithDebInfo
        TARGET=x86_64-unknown-linux-gnu VERSION=v1.2.3-rc1 'DEBUG=app:*' RUST_LOG=app=debug
        'TAGS=unit,slow' 'NODE_OPTIONS=--max-old-space-size=4096 -v' ADDRESS=127.0.0.1:8080
        OUT=build/out/report.html PREFIX=/opt/not/there DIRS=/opt/a:./b "MADE=$T/tmp.aB3xK9pQ and more/new"
        API_URL=https://auth.example.org:8443/v1/ 'DATABASE_URL=postgres://localhost/dev?sslmode=disable'
        'OPTS=--dry-run --limit 5 --env test -j 4 -o out/x' DB_URL=file:./test.db
        AUTHOR=alice BYPASS_CACHE=1 PING=1 TOKENIZERS_PARALLELISM=false)
    prints "$(printf '%s\n' "${harmless[@]}")" passed "${harmless[@]}"
}

# @test on ext4 user
a_secret_stays_out_by_its_name() {
    prints '' passed DB_PASS=dummy PIN=1234 SIM_PIN2=1234 PGPASSWORD=dummy MYSQL_PWD=dummy DB_PW=dummy \
        api_key=dummy apiKey=dummy NPM_TOKEN=12 GH_PAT=dummy AUTHORIZATION=dummy DOOR_ACCESS_CODE=1234
    prints '' passed DBPW=x ROOTPW2=x DBPWD=x DBPASS=x JENKINS_PSW=x SIMPIN=1234 WIFIPSK=x
    prints '' passed LC_SECRET=dummy GIT_AUTHOR_TOKEN=dummy XDG_SECRET_HOME=dummy TERMINFO_KEY=dummy
}

# @test on ext4 user
times_globs_and_booleans_pass() {
    mkdir src lib
    harmless=(BEFORE=2024-01-01T00:00:00Z 'AFTER=2024-01-01 12:30:00.5+01:00' 'SINCE=3 days ago'
        'KEEP_PATTERN=*.c *.h' 'FILES=src/**/*.{c,h} lib' 'DIRS=src lib'
        SKIP_AUTH=true NO_AUTH=1 USE_TOKEN=Off SPIN=fast)
    prints "$(printf '%s\n' "${harmless[@]}")" passed "${harmless[@]}"
    prints '' passed 'A=open sesame' 'B=4111 1111 1111 1111' 'C=2024-01-01T00:00 dummy' 'D=*.c dUmMy7XUtnFEMI*' \
        'E=my *dummy* words' 'DB_PASS=*.c' CLAUDECODE=1
}

# @test on ext4 user
a_well_known_name_excuses_no_secret() {
    token=dUmMy39HqLyjWDarjtT1zdp7dc
    prints '' passed NPM_CONFIG_REGISTRY=https://npm.example.org/$token/me/ \
        PIP_INDEX_URL=https://example.org/$token/simple 'npm_config_registry=https://example.org/?key=dummy' \
        GOPROXY=https://example.org,https://$token.example.org LC_OTHER=$token LC_ALL=$token \
        "CFLAGS=-O2 -DID=$token" CPPFLAGS=-DAPI_KEY=dummy EDITOR=123e4567-e89b-12d3-a456-426614174000 \
        'PAGER=less https://me:dummy@example.org' GOPATH=/opt/ghp_$token CC=/$token/x
    PIP_INDEX_URL=https://example.org/$token/simple exits 0 dash -c 'uxrun -- true; true'
    said ': PIP_INDEX_URL;'
}

# @test on ext4 user
well_known_names_keep_their_usual_values() {
    usual=(LANG=sk_SK.UTF-8 LANGUAGE=de_DE:en LC_TIME=sr_RS@latin TZ=America/Argentina/Buenos_Aires
        'EDITOR=code --wait' 'CC=ccache x86_64-linux-gnu-gcc-12' 'GIT_AUTHOR_NAME=Zoë Featherstonehaugh'
        EMAIL=12345678+johnsmith19850412@users.example.org 'GIT_AUTHOR_DATE=Mon, 1 Jan 2024 00:00:00 +0100'
        'CFLAGS=-O2 -D_FORTIFY_SOURCE=2 -DUSE_AUTH=1 -I/nix/store/0c7c96gikmzv87i7lv3vq5s1cmfjd6zf-zlib/include'
        'LDFLAGS=-Wl,-z,relro' CARGO_TARGET_DIR=/tmp/build-0123456789abcdef0123 RUSTUP_TOOLCHAIN=nightly-2024-01-01
        'GOPROXY=https://proxy.golang.org,direct' PIP_INDEX_URL=https://me-111122223333.d.example.org/pypi/simple/
        DJANGO_SETTINGS_MODULE=myproject.settings.development FLASK_APP=app:create_app
        NPM_CONFIG_REGISTRY=https://example.org/artifactory/api/npm/npm-private/)
    prints "$(printf '%s\n' "${usual[@]}")" passed "${usual[@]}"
}

# @test on ext4 user
a_secret_stays_out_by_its_value() {
    prints '' passed A=aB3xK9pQ B=0123456789abcdef0123 C=4111111111111111 D=ghp_dummy E=me:dummy \
        F=dUmMy7XUtnFEMI/K7MDENG/bPxRfiCY G=/dUmMy7XUtnFEMI+K7MDENG 'H=four dummy words here' \
        I=postgres://me:dummy@localhost/dev J=https://dummy@example.org 'K=https://example.org/?token=dummy' \
        L=https://hooks.example.org/services/T0/B0/dummy M=https://example.org/notify/dUmMy7XUtnFEMI3 \
        N=--password=dummy O=password=dummy P=123e4567-e89b-12d3-a456-426614174000 Q=me@example.org:/srv \
        'R=-uroot -pdummy' 'S=-p dummy' 'U=--password dummy' 'V=--id=x dummy' X=file:me:dummy@host
}

# @test on ext4 user
what_only_the_host_has_stays_out() {
    prints '' passed SSH_AUTH_SOCK=/tmp/agent DISPLAY=:0 XDG_RUNTIME_DIR=/tmp/mine TMUX_PANE=%1 \
        no_proxy=localhost ftp_proxy=http://localhost:3128 UXFS_STORE="$T"/stores TMPDIR=/tmp/mine \
        SWAYSOCK=/run/user/4242/sway GIT_CONFIG_COUNT=1 DOCKER_HOST=tcp://localhost:2375
}

# @test on ext4 user
only_what_was_set_for_the_command_is_named() {
    exits 0 env SHELL=/bin/bash bash -c 'set -m; export EXPORTED_TOKEN=dummy; uxrun -- true; true'
    did_not_say withheld
    exits 0 env SHELL=/bin/bash bash -c 'export SCRIPTS_TOKEN=dummy; uxrun -- true; true'
    said ': SCRIPTS_TOKEN;'
    INHERITED_TOKEN=dummy exits 0 dash -c 'uxrun -- true; true'
    did_not_say withheld
    DB_PASS=swordfish exits 0 uxrun --check true -- true
    prints 1 grep -c withheld "$LAST_SAID"
    said ': DB_PASS; .--env DB_PASS'
    did_not_say swordfish
    exits 0 env DB_PASS=dummy uxrun -- true
    said ': DB_PASS;'
    DB_PASS=dummy exits 0 timeout 60 uxrun -- true
    said ': DB_PASS;'
    exits 0 dash -c 'DB_PASS=dummy uxrun -- true; true'
    said ': DB_PASS;'
    DB_PASS=dummy exits 0 uxrun --env DB_PASS -- true
    did_not_say withheld
}

# @test on ext4 user
what_was_set_for_a_script_is_named() {
    printf '#!/bin/sh\nuxrun -- true\ntrue\n' >"$T"/inner
    printf '#!/bin/bash -e\n"$T"/inner\ntrue\n' >"$T"/outer
    chmod +x "$T"/{inner,outer}
    exits 0 env SHELL=/bin/bash bash -c 'set -m; export EXPORTED_TOKEN=dummy; ONLY="a b" "$T"/outer; true'
    said ': ONLY;'
    did_not_say EXPORTED_TOKEN
}

# @test on ext4 user
another_shells_exports_are_named_only_once() {
    export XDG_RUNTIME_DIR=$T
    script -qec "dash -c 'export A_TOKEN=dummy; uxrun true; uxrun true; B_TOKEN=dummy uxrun true; true'" "$T"/typescript
    prints $'A_TOKEN\nB_TOKEN' grep -oP ': \K\w+(?=;)' "$T"/typescript
}
