# shellcheck disable=SC2154 # The script's first lines set the variables.
mkdir -p /var/lib/upbox
cd /var/lib/upbox || exit
# The parts that follow add what the script has to wait for.
: > waits
printf %s "$about" > about
# It gets a file of its own, so that its #! line counts.
(umask 077 && printf '%s\n' "$boot_script" > boot-script && chmod 700 boot-script)
cat > run-boot-script << 'END'
@boot_script_service.sh@
END
# cloud-init runs nothing twice, so systemd runs the script. User sets HOME. KillMode leaves alone
# what the script starts in the background, and RefuseManualStop keeps needrestart from restarting it.
cat > /etc/systemd/system/upbox-boot-script.service << 'END'
[Unit]
Wants=network-online.target
After=network-online.target multi-user.target
ConditionPathExists=!/var/lib/upbox/boot-script-ended
RefuseManualStop=yes
[Service]
Type=oneshot
User=root
KillMode=process
TasksMax=infinity
ExecStart=/bin/bash /var/lib/upbox/run-boot-script
[Install]
WantedBy=multi-user.target
END
systemctl enable upbox-boot-script
