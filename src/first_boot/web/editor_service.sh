# shellcheck disable=SC2154 # editor-release sets the variables.
# Installs code-server if need be, and runs it. After any failure systemd runs this again.
set -e
cd /var/lib/upbox/web
if [ ! -e /opt/upbox-editor ]; then
  # shellcheck source=/dev/null
  . ./editor-release
  architecture=$(dpkg --print-architecture)
  url=$editor_release-linux-$architecture.tar.gz checksum=editor_$architecture
  echo "Downloading $url"
  # A download with under 1,000 bytes a second for 20 s is given up, and the next attempt goes on from
  # there. Status 33 means that the server cannot resume one.
  curl -fsSL -C - --connect-timeout 20 -Y 1000 -y 20 -o editor.tar.gz "$url" || {
    [ $? != 33 ] || rm editor.tar.gz
    exit 1
  }
  if ! sha256sum -c <<< "${!checksum} editor.tar.gz"; then
    rm editor.tar.gz
    echo "The download is refused, as its SHA-256 is not ${!checksum}"
    # A wrong file stays wrong, and a whole class would fetch it every few seconds.
    (($(systemctl show -P NRestarts upbox-editor) < 3)) || sleep 600
    exit 1
  fi
  # It gets its name last, so that a stop leaves no half of an editor there.
  mkdir -p /opt/upbox-editor.new
  tar -xzf editor.tar.gz -C /opt/upbox-editor.new --strip-components=1 --no-same-owner
  # Copilot's panel would take a quarter of the screen, and under a self-signed certificate the welcome
  # page shows an error. A bootScript's own settings win.
  user=~ubuntu/.local/share/code-server/User
  [ -e $user/settings.json ] || echo '{"chat.disableAIFeatures": true, "workbench.startupEditor": "none", "workbench.secondarySideBar.defaultVisibility": "hidden"}' |
    su ubuntu -c "mkdir -p $user && cat > $user/settings.json" || true
  sync
  mv /opt/upbox-editor{.new,}
  rm editor.tar.gz
fi
install -d -o ubuntu -m 750 /run/upbox/ubuntu
cd ~ubuntu
# It asks for no password, as Caddy has done that.
exec setpriv --reuid ubuntu --regid ubuntu --init-groups /opt/upbox-editor/bin/code-server --auth none \
  --socket /run/upbox/ubuntu/editor.sock --socket-mode 666 --disable-telemetry --disable-update-check --disable-workspace-trust .
