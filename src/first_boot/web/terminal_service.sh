# Installs the terminal if need be, and serves port 443. After any failure systemd runs this again.
set -e
cd /var/lib/upbox/web
[ -e terminal-installed ] || (
  # Take turns with bootScript, whose own apt-get would fail on dpkg's lock. It may never end, though.
  exec 9> /run/upbox.lock
  flock -w 900 9 || true
  export DEBIAN_FRONTEND=noninteractive
  get() { apt-get -q -o Acquire::http::Timeout=20 -o Acquire::Retries=0 -o DPkg::Lock::Timeout=60 "$@"; }
  # A stop may have cut the last attempt off.
  dpkg --configure -a || true
  get update
  get install -y caddy tmux ttyd
  # The packages start services of their own: a web page, and a root login on loopback.
  for service in caddy ttyd; do systemctl disable --now $service || true; done
  touch terminal-installed
)

@../full/public_ip.sh@
# Sets what the self-signed certificate is to be for. Caddy prefers it to Let's Encrypt's, so it gives up
# the name once that has come.
find_names() {
  address=$(public_ip || echo "$address")
  names=DNS:localhost${address:+,IP:$address}
  [ -z "$name" ] || compgen -G ~caddy/.local/share/caddy/certificates/"*/$name/*.json" > /dev/null || names+=,DNS:$name
}
name=$(< certified-name)
address=$(grep -osP 'IP:\K[^,]+' cert-names || true)
find_names
# Each new certificate is a new warning in the attendee's browser, so one that still fits is kept.
if ! grep -qsxF "$names" cert-names; then
  openssl req -x509 -newkey ec -pkeyopt group:P-256 -noenc -days 800 -subj /CN=upbox \
    -addext "subjectAltName=$names" -addext basicConstraints=critical,CA:FALSE \
    -addext keyUsage=critical,digitalSignature -addext extendedKeyUsage=serverAuth -keyout key.pem -out cert.pem
  chown caddy key.pem
  sync
  echo "$names" > cert-names
fi

# What is behind Caddy checks no password. So it listens in these folders, where no other account, container
# or web app on the box can reach it.
install -d -o caddy -m 700 /run/upbox/caddy{,/sessions}
install -d -o ubuntu -g caddy -m 750 /run/upbox/ubuntu
systemctl start upbox-login.socket
rm -f /run/upbox/caddy/ttyd.sock
# su gives tmux a session of its own, which outlasts this service. It reads no profile, so that each new
# shell gets the variables as they are by then.
ttyd -i /run/upbox/caddy/ttyd.sock -U caddy:caddy -b /terminal/tty -W \
  -t fontSize=16 -t disableLeaveAlert=true -t macOptionClickForcesSelection=true \
  su ubuntu --session-command "exec tmux -u -S /run/upbox/ubuntu/tmux -f $PWD/tmux.conf new -As lab -c ~" &
LOGIN_PAGE=$(cat head.html login.html) TERMINAL_PAGE=$(cat head.html terminal.html) HOME_PAGE=$(cat head.html home.html) \
HOME=~caddy setpriv --reuid caddy --regid caddy --clear-groups --no-new-privs \
  --inh-caps +net_bind_service --ambient-caps +net_bind_service caddy run --config caddy.json &
# An Elastic IP, and Let's Encrypt's certificate, come while the box runs.
while sleep 5; do
  find_names
  grep -qxF "$names" cert-names || systemctl restart upbox-terminal
done &
wait -n
