# shellcheck disable=SC2154 # The script's first lines set the variables.
cd /var/lib/upbox/web || exit
declare -p editor_release editor_amd64 editor_arm64 > editor-release
cat > install-editor << 'END'
@install_editor.sh@
END
cat > home.html << 'END'
@home.html@
END
# The editor asks for no password, as Caddy has done that. Its own would be no safer than its hash,
# which it also takes as a cookie. OOMPolicy keeps it up when a job in its terminal runs out of memory.
cat > /etc/systemd/system/upbox-editor.service << 'END'
[Service]
User=ubuntu
WorkingDirectory=~
EnvironmentFile=-/etc/environment
Environment=VSCODE_PROXY_URI=/proxy/{{port}}/
ExecStartPre=+/bin/bash /var/lib/upbox/web/install-editor
ExecStart=/opt/upbox-editor/bin/code-server --auth none --socket /run/upbox/ubuntu/editor.sock --socket-mode 666 \
  --disable-telemetry --disable-update-check --disable-workspace-trust /home/ubuntu
TimeoutStartSec=infinity
OOMPolicy=continue
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
END
systemctl enable --now --no-block upbox-editor
