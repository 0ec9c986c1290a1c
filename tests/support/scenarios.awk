# Turns a scenario file into the C that registers its tests with Criterion. The file's name is the
# suite's. A function is a test if a comment such as one of these comes before it:
#
#   # @test all                 on ext4 and Btrfs, as root and as an ordinary user
#   # @test bases user          on both filesystems, as that kind of user
#   # @test users ext4          on that filesystem, as both kinds of user
#   # @test crossed root user   on Btrfs as the first, and on ext4 as the second
#   # @test on ext4 user        once
function refuse(why) {
    printf "%s:%d: %s\n", FILENAME, FNR, why >"/dev/stderr"
    failed = 1
}

FNR == 1 {
    count = split(FILENAME, parts, "/")
    suite = parts[count]
    file = parts[count - 1] "/" suite
    sub(/\.sh$/, "", suite)
    print "#include \"support/world.h\""
}

/^# @test / {
    if (macro)
        refuse("the @test before this one has no function")
    macro = "TEST_" toupper($3)
    variants = ""
    for (i = 4; i <= NF; i++)
        variants = variants ", " $i
    next
}

/^[a-z0-9_]+\(\) \{/ {
    name = substr($1, 1, length($1) - 2)
    if (macro)
        printf "%s(%s, %s%s) { world_scenario(\"%s\", \"%s\"); }\n", macro, suite, name, variants, file, name
    else
        unused[name] = 1
    macro = ""
    sub(/^[^{]*/, "")
}

{
    count = split($0, words, /[^a-z0-9_]+/)
    for (i = 1; i <= count; i++)
        mentioned[words[i]] = 1
}

END {
    if (macro)
        refuse("the last @test has no function")
    for (name in unused)
        if (!(name in mentioned))
            refuse(name " is never called: put a @test before it")
    exit failed
}
