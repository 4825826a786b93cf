# Runs bootScript, at each boot until it has ended once.
state=/var/lib/upbox log=/var/log/upbox-boot-script.log
# The log may hold what the script holds. The login user is in adm.
[ -e $log ] || install -m 640 -g adm /dev/null $log
exec &>> $log
metadata=$(printenv AWS_EC2_METADATA_SERVICE_ENDPOINT || echo http://169.254.169.254)
ask() { curl -fsm 2 --noproxy '*' "$@"; }
public_ip() {
  local token
  token=$(ask -X PUT -H 'X-aws-ec2-metadata-token-ttl-seconds: 60' "$metadata/latest/api/token") &&
    ask -H "X-aws-ec2-metadata-token: $token" "$metadata/latest/meta-data/public-ipv4"
}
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
fi
# `check` reads it.
echo $status > $state/boot-script-ended
[ $status = 0 ] || echo "This box's bootScript failed with status $status. Its log is $log" >> /etc/motd
exit $status
