# shellcheck shell=bash disable=SC2016
# What a restore leaves to a system's services and users.
# shellcheck disable=SC1091
source "$TESTS"/support/packages.sh

job() { system "uxrun --mount / --root sh -ec $(printf %q "$1")"; }
contents() { system "cat $* | xargs"; }

# @test bases root
data_that_was_changed_outside_stays_and_what_revisions_wrote_goes_back() {
    boot_with_mirror
    admin 'mkdir -p /var/www/html /var/lib/{used,idle} /srv/app
        echo old | tee /var/www/html/{job,user,both,first,deleted} /var/lib/{used,idle}/{a,b} /srv/app/db /etc/conf >/dev/null'
    job 'touch /etc/first'
    system uxfs pack
    system 'echo user >/var/www/html/first'
    job 'cd /var/www/html; mkdir new; echo job | tee job both first new/job /var/lib/used/a /var/lib/idle/a /srv/app/db >/dev/null'
    system 'cd /var/www/html; rm deleted; echo user | tee user both new/user /var/lib/used/b /srv/app/db-wal /etc/conf >/dev/null'

    exits 0 system uxfs restore r1 --dry-run >/dev/null
    said "would keep the workspace's version of var/lib/used$"
    said "would keep the workspace's version of var/www/html/user$"
    did_not_say 'idle|html/job'
    exits 0 system uxfs restore r1
    said "kept the workspace's version of .*var/lib/used"
    prints old contents etc/conf
    prints old contents var/www/html/job
    prints 'user user user' contents 'var/www/html/{user,both,first}'
    prints 'both first job new user' system 'ls var/www/html | xargs'
    prints user system 'ls var/www/html/new'
    prints 'job user' contents 'var/lib/used/*'
    prints 'old old' contents 'var/lib/idle/*'
    prints 'job user' contents 'srv/app/db*'

    system uxfs restore r1 -- var/www/html/user
    prints 'old user' contents 'var/www/html/{user,both}'
    system uxfs restore r1 -- var
    prints 'job user' contents 'var/lib/used/*'
    system "echo user >var/lib/idle/a; uxfs restore r1 -- ':!var/lib/idle'; uxfs restore r1 -- 'v*' ':!var/lib/idle'"
    prints 'job user' contents 'var/lib/used/*'
    system "uxfs restore r1 -- var/lib/used ':!var/lib/used/a'"
    prints 'job old' contents 'var/lib/used/*'
    system uxfs restore r1 -- var/lib/used
    prints 'old old' contents 'var/lib/used/*'
    system uxfs restore r1 --ours var/www
    prints 'old old' contents 'var/www/html/{both,deleted}'
}

# @test bases root
the_directories_that_a_service_needs_come_back() {
    boot_with_mirror
    apt_job install nginx
    system uxfs pack
    admin 'systemctl stop nginx; rm -r /var/{log,lib}/nginx /var/www/html; not systemctl start nginx'
    system uxfs restore r1 --restart nginx
    nginx_runs

    admin 'echo mine >/var/www/html/mine.html'
    exits 0 system uxfs restore r0
    said "kept the workspace's version of .*var/www/html/mine.html"
    nginx_is_gone
    prints mine.html admin 'ls /var/www/html'
    has 'GET / ' admin 'cat /var/log/nginx/access.log'
}

# The lock keeps the packer from listing the system until those directories have changed.
# @test on ext4 root
data_that_comes_before_history_has_listed_its_place_blocks_no_restore() {
    make_machine
    system 'store=$(uxfs init / 2>&1 | sed -n "s/.*its store is //p")
        flock $store/run/.packing sh -ec "uxrun --mount / --root touch /etc/first; mkdir /var/lib/new; touch /srv/new"
        uxfs pack; rm /etc/first'
    exits 0 system uxfs restore r1
    said "kept the workspace's version of .*var/lib/new"
    system 'test -e etc/first; test -e srv/new; test -d var/lib/new'
}
