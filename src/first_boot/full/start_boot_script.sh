# This waits for the script, so that `cloud-init status` tells how it went.
systemctl start upbox-boot-script || { echo 'bootScript failed; see /var/log/upbox-boot-script.log' >&2; exit 1; }
