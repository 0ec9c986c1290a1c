# shellcheck shell=bash
# For sweeps over the durable steps of what uses history. It builds on sweep.sh.

# As `fault`, with the further action `power`, and then recovers. Sets `status`.
upset() {
    local step=$1 action=$2
    shift 2
    if [ "$action" = power ]; then
        sync -f "$T"
        status=$(fault "$step" "die:$CUT" "$@")
        [ "$status" != "$UNREACHED" ] || $CUT
        eventually '! is_running uxfs probe'
        restart_from_cut
    else
        status=$(fault "$step" "$action" "$@")
    fi
    uxfs -C "$W" list >"$T"/list 2>"$T"/said
}

newest() { uxfs -C "$W" log -n1 2>/dev/null | sed -n '1s/^r\([0-9]*\).*/\1/p'; }
