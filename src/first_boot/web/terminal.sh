# shellcheck disable=SC2154 # The script's first lines set the variable.
mkdir -p /var/lib/upbox/web /etc/needrestart/conf.d
cd /var/lib/upbox/web || exit
echo "$certified_name" > certified-name
cat > terminal << 'END'
@terminal_service.sh@
END
cat > login << 'END'
@login.sh@
END
chmod +x login
cat > tmux.conf << 'END'
@tmux.conf@
END
cat > head.html << 'END'
@head.html@
END
cat > login.html << 'END'
@login.html@
END
cat > terminal.html << 'END'
@terminal.html@
END
cp terminal.html home.html
sed "s/@NAMES@/${certified_name:+\"$certified_name\"}/" > caddy.json << 'END'
@caddy.jsonc@
END
cd /etc/systemd/system || exit
cat > upbox-terminal.service << 'END'
[Service]
ExecStart=/bin/bash /var/lib/upbox/web/terminal
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
END
# Past a trigger limit systemd would close the socket for good, so a stranger could lock the attendee out.
cat > upbox-login.socket << 'END'
[Socket]
ListenStream=/run/upbox/caddy/login.sock
Accept=yes
TriggerLimitIntervalSec=0
END
cat > upbox-login@.service << 'END'
[Service]
User=caddy
StandardInput=socket
StandardError=journal
ExecStart=-/var/lib/upbox/web/login
END
# Ubuntu restarts services after an upgrade, which would cut off the attendee who runs it.
# shellcheck disable=SC2016 # It is Perl.
echo '$nrconf{override_rc}{qr(^upbox-)} = 0;' > /etc/needrestart/conf.d/upbox.conf
