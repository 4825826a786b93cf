# shellcheck disable=SC2154 # `run` sets the variables before these lines.
state=/var/lib/upbox log=/var/log/upbox-boot-script.log unit=upbox-boot-script

# A first boot that is still to come would put its own script over this one.
while [ "$(systemctl is-system-running)" = starting ] && ! systemctl -q is-enabled $unit 2> /dev/null; do sleep 1; done

ended=$(cat $state/boot-script-ended 2> /dev/null || echo no)
if [ "$(cat $state/boot-script 2> /dev/null)" != "$(printf %s "$boot_script")" ]; then
  # Another script that still runs is most likely the one that hangs.
  [ "$(systemctl is-active $unit)" != activating ] || systemctl kill $unit
  while [ "$(systemctl is-active $unit)" = activating ]; do sleep 1; done
  ended=replaced
fi
case $ended,$again in
  0,false) exit ;;
  # It runs, as when this command was interrupted, so the start below only waits for it.
  no,*) ;;
  *)
    rm -f $state/boot-script-{ended,starts}
    [ ! -e $log ] || mv $log $log.1
    [ ! -e /etc/motd ] || sed -i '/bootScript failed with status/d' /etc/motd
    install_boot_script &> /dev/null
    systemctl daemon-reload
    ;;
esac
systemctl start $unit 2> /dev/null
ended=$(cat $state/boot-script-ended 2> /dev/null) || { echo 'it was cut off before its end'; exit 1; }
[ "$ended" = 0 ] || tail -n 20 $log
exit "$ended"
