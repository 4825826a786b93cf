# shellcheck disable=SC2154 # The script's first lines set the variables.
cd /var/lib/upbox/web || exit
declare -p editor_release editor_amd64 editor_arm64 > editor-release
cat > editor << 'END'
@editor_service.sh@
END
cat > home.html << 'END'
@home.html@
END
# The script runs as root, with the user's variables. OOMPolicy keeps the editor up when a job in its
# terminal runs out of memory.
cat > /etc/systemd/system/upbox-editor.service << 'END'
[Service]
User=ubuntu
EnvironmentFile=-/etc/environment
Environment=VSCODE_PROXY_URI=/proxy/{{port}}/
ExecStart=+/bin/bash /var/lib/upbox/web/editor
OOMPolicy=continue
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
END
systemctl enable --now upbox-editor
