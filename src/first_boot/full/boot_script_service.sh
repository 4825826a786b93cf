# Runs bootScript, at each boot until it has ended once.
state=/var/lib/upbox log=/var/log/upbox-boot-script.log
# The log may hold what the script holds. The login user is in adm.
[ -e $log ] || install -m 640 -g adm /dev/null $log
exec &>> $log
@public_ip.sh@
# A stop during a wait does not count as a start.
# shellcheck source=/dev/null
. $state/waits
# A script that powers the box off never ends, and must not do so at every start.
echo >> $state/boot-script-starts
if [ "$(wc -l < $state/boot-script-starts)" -gt 5 ]; then
  echo 'bootScript was cut off five times, and is not run again'
  status=1
else
  # See the terminal's service.
  exec 9> /run/upbox.lock
  flock -w 900 9
  # With a trap, a shutdown only ends the wait.
  trap : TERM
  groups=$(id -G ubuntu)
  # shellcheck source=/dev/null
  (
    . $state/about
    [ "$UPBOX_HOST" ] || UPBOX_HOST=$(public_ip)
    . /home/ubuntu/.upbox/env
    HOME=/root /var/lib/upbox/boot-script
  ) 9>&- &
  wait $!
  status=$?
  case $(systemctl list-jobs) in
    *poweroff.target* | *halt.target*) exit ;;
    # Many a script ends with `reboot`, and would do so for ever.
    *reboot.target*) status=0 ;;
  esac
  # The editor's terminals would lack a group such as docker until the next boot.
  [ "$groups" = "$(id -G ubuntu)" ] || systemctl try-restart --no-block upbox-editor 2> /dev/null
fi
# `check` reads it.
echo $status > $state/boot-script-ended
[ $status = 0 ] || echo "This box's bootScript failed with status $status. Its log is $log" >> /etc/motd
exit $status
