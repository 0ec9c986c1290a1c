# shellcheck shell=bash
# Policy files: how they are read, and the verdicts that they give.

write_example() {
    cat >"$T"/p <<'END'
role web
  allow connect api.example.org:443
  block connect *.telemetry.example   # a comment

agent analyst
  use web
  allow read  data/**/*.csv
  allow read  "my notes/[a] b"
  allow write reports/**
  ask   write reports/published/**
  deny  read  **/*.key
  deny  exec  env
  allow restart nginx.service
  keep  ~/.config/analyst/**
  default connect ask
agent other
END
}

# That file gives the analyst the verdicts that the example does.
means_the_example() {
    local verdict_on=(first_line uxfs policy why "$1" --agent Analyst)
    prints allow "${verdict_on[@]}" read data/a.csv
    prints allow "${verdict_on[@]}" read data/x/y/a.csv
    prints block "${verdict_on[@]}" read data/a.txt
    prints allow "${verdict_on[@]}" read 'my notes/[a] b'
    prints allow "${verdict_on[@]}" read reports/a
    prints deny "${verdict_on[@]}" read reports/a.key
    prints allow "${verdict_on[@]}" read /etc/passwd
    prints deny "${verdict_on[@]}" read /etc/shadow
    prints block "${verdict_on[@]}" write data/a.csv
    prints allow "${verdict_on[@]}" write reports/a
    prints ask "${verdict_on[@]}" write reports/published/a
    prints allow "${verdict_on[@]}" write /tmp/a
    prints allow "${verdict_on[@]}" exec ls
    prints deny "${verdict_on[@]}" exec env
    prints block "${verdict_on[@]}" exec ./a
    prints allow "${verdict_on[@]}" connect api.example.org:443
    prints ask "${verdict_on[@]}" connect api.example.org:80
    prints block "${verdict_on[@]}" connect a.telemetry.example
    prints allow "${verdict_on[@]}" restart nginx.service
    prints block "${verdict_on[@]}" restart ssh.service
    prints allow "${verdict_on[@]}" syscall mount
    prints block "${verdict_on[@]}" syscall keyctl
    prints deny "${verdict_on[@]}" syscall bpf
}

# @test on ext4 user
the_strictest_rule_decides_and_is_named() {
    write_example
    means_the_example "$T"/p
    cd "$T"
    prints $'deny\np:11: deny read **/*.key' uxfs policy why p --agent analyst read reports/a.key
    prints '{"agents":2,"roles":1,"rules":12}' field . uxfs policy check p --json
    prints '{"verdict":"deny","reason":"no rule has it"}' \
        field . uxfs policy why p --agent other connect api.example.org:443 --json
}

# @test on ext4 user
a_file_means_the_same_however_it_was_saved() {
    local file
    write_example
    mkdir "$T"/saved
    cd "$T"/saved
    sed 's/$/\r/' ../p >crlf
    { printf '\xef\xbb\xbf' && cat crlf; } >byte-order-mark
    sed -E 's/^ +/\t/; s/ {2,}/\t/g' ../p >with-tabs
    sed -E 's/^ *[a-z]+ +[a-z]+/\U&/' ../p >capitals
    tr '\n' '\r' <../p >carriage-returns
    sed 's/^ *//; s/$/ \n/' ../p | head -c -3 >unindented-and-unterminated
    sed "s/^  /\\xc2\\xa0/; s/\"/'/g" ../p >no-break-spaces-and-single-quotes
    { sed -n 5p ../p && sed -n 6,15p ../p | tac && sed -n 1,4p ../p; } >reordered
    cd "$W"
    for file in "$T"/saved/*; do means_the_example "$file"; done
}

# is_diagnosed TEXT MESSAGE HINT: that is all that is said of a policy. TEXT can have escapes.
is_diagnosed() {
    printf %b "$1" >p
    not uxfs policy check p 2>said
    prints "$2"$'\n'"hint: $3" sed 's/^uxfs: //' said
}

# No job starts under that policy. The message has a place and a hint.
stops_the_run() {
    policy "$1"
    exits 125 with_policy touch f
    said 'p:[12]:[0-9]+: '
    said hint:
}

# @test on ext4 user
an_error_has_its_place_and_a_suggestion() {
    cd "$T"
    is_diagnosed 'agent a\n  alow read x' "p:2:3: 'alow': no statement starts with it" "did you mean 'allow'?"
    is_diagnosed '\r\n\tdeny wirte x' "p:2:7: 'wirte': no action has that name" "did you mean 'write'?"
    is_diagnosed 'allow read my file' "p:1:15: 'file': one word too many" \
        'write `VERDICT ACTION TARGET`, and quote a path that has spaces'
    is_diagnosed 'ask read x' "p:1:5: 'read': \`ask\` does not apply to it" 'use allow, block or deny'
    is_diagnosed 'role web\nagent a\n use wbe' "p:3:6: 'wbe': no role or profile has that name" \
        "did you mean 'web'?"
    is_diagnosed 'deny read *.{a,b}' "p:1:11: '*.{a,b}': only * and ** are wildcards" \
        'write a rule for each case, or quote the path to take it as it is'
    is_diagnosed 'deny read "a' 'p:1:11: this quote is never closed' 'close it on the same line'
    is_diagnosed 'agent a\n allow read a\ndeny read b' 'p:3:1: this line is not indented, as those above it are' \
        'indent it; or, for it to hold for all, move it above the first heading'
    is_diagnosed '\xff\xfea\0' 'p:1:1: this is not UTF-8 text' 'save the file as UTF-8'

    cd "$W"
    stops_the_run 'deny read'
    stops_the_run 'deny read $HOME/a'
    stops_the_run 'deny read */../a'
    stops_the_run 'deny read a\b'
    stops_the_run 'keep a'
    stops_the_run 'keep ~/*.a'
    stops_the_run 'allow connect http://a'
    stops_the_run 'allow install -o'
    stops_the_run 'deny syscall open'
    stops_the_run 'default read maybe'
    stops_the_run 'agent a/b'
    stops_the_run $'agent a\nagent A'
    stops_the_run 'deny read a#b'
    stops_the_run $'deny read \u201ca\u201d'
    test ! -e f
    test ! -e ~/.local
    exits 125 uxrun --policy /dev/zero true
    said 'larger than the limit of 1 MiB'
}

# @test on ext4 user
an_agent_must_be_one_that_the_file_has() {
    write_example
    exits 125 with_policy true
    said '--agent names none'
    exits 125 with_policy --agent analist true
    said_text "did you mean 'analyst'?"
    exits 125 uxrun --agent analyst true
    said 'name its file with --policy'
    exits 125 uxrun --profile atp true
    said_text "did you mean 'apt'?"
    policy 'agent only'
    exits 1 with_policy touch f
    said 'no rule gives agent only'
}

# A matcher that backtracks would not end.
# @test on ext4 user
no_pattern_takes_exponential_time() {
    local long deep
    policy "deny read $(printf '*a%.0s' {1..100})b" "deny read $(printf '**/a/%.0s' {1..100})b"
    long=$(printf 'a%.0s' {1..250})
    deep=$(printf 'a/%.0s' {1..250})
    prints allow first_line uxfs policy why "$T"/p read "$long"
    prints deny first_line uxfs policy why "$T"/p read "$long"b
    prints allow first_line uxfs policy why "$T"/p read "$deep"c
    prints deny first_line uxfs policy why "$T"/p read "$deep"b
}
