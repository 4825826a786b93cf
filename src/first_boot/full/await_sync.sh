cat >> waits << 'END'
[ -e /home/ubuntu/.upbox/synced ] || echo "bootScript waits until sync has brought the Secret's variables"
until [ -e /home/ubuntu/.upbox/synced ]; do sleep 2; done
END
# That may be days away, and cloud-init must not wait for it.
systemctl start --no-block upbox-boot-script
