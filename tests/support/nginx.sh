# shellcheck shell=bash
# A real nginx on the world's loopback, whose configuration is the workspace.

start_nginx() {
    mkdir "$T"/home/nginx
    cat >"$W"/nginx.conf <<END
pid $HOME/nginx/pid;
events {}
http {
    access_log off;
$(for kind in client_body proxy fastcgi uwsgi scgi; do echo "    ${kind}_temp_path $HOME/nginx;"; done)
    server {
        listen 127.0.0.1:8080;
        return 200 "welcome\n";
    }
}
END
    nginx -e "$HOME"/nginx/log -c "$W"/nginx.conf
    # shellcheck disable=SC2064
    trap "tmux kill-server; kill $(eventually cat "$HOME"/nginx/pid)" EXIT
}

answer() { curl -so /dev/null -w '%{http_code}' localhost:8080; }

# A reload returns before the old workers have gone.
cat >"$T"/home/reload <<END
old=\$(pgrep -P "\$(cat $HOME/nginx/pid)")
nginx -e $HOME/nginx/log -c $W/nginx.conf -s reload || exit
while kill -0 \$old 2>/dev/null; do sleep 0.01; done
END
