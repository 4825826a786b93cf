#!/bin/bash
# Answers one request from the login page. sshd decides, so the box has one password and no second hash of it.

# ssh runs this script again, with its prompt, to get the password.
[ $# = 0 ] || exec printenv password
answer() {
  printf '%s\r\n' "HTTP/1.0 $1" 'Content-Length: 0' "${@:2}" ''
  exit
}
while IFS=$' \r' read -r header _ value && [ "$header" ]; do
  [ "$header" != Authorization: ] || login=$(base64 -d <<< "$value")
done
[ "${login#*:}" ] || answer '401 Unauthorized'
# With -fN, ssh ends as soon as it is let in, whatever is in the user's .bashrc.
password=${login#*:} SSH_ASKPASS=$0 SSH_ASKPASS_REQUIRE=force ssh -fNq -F none -o PreferredAuthentications=password \
  -o NumberOfPasswordPrompts=1 -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null ubuntu@localhost \
  < /dev/null > /dev/null || answer '401 Unauthorized'
# A session is a file with a random name, which Caddy looks for.
session=$(openssl rand -hex 32) && touch "/run/upbox/caddy/sessions/$session" &&
  answer '200 OK' "Set-Cookie: __Host-upbox=$session; Path=/; Secure; HttpOnly; SameSite=Strict"
