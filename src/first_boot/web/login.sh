#!/bin/bash
# Answers one request from the login form. sshd decides, so the box has one password and no second hash of it.

# ssh runs this script again, with its prompt, to get the password.
[ $# = 0 ] || exec printenv password
page=/
while IFS=$' \r' read -r header value && [ "$header" ]; do
  [ "$header" != Referer: ] || page=$value
done
IFS=$'\r' read -rt 2 body
# This also drops the spaces that a paste brings along.
read -r password <<< "${body#*=}"
export password
printf 'HTTP/1.0 303 See Other\nContent-Length: 0\n'
# With -fN, ssh ends as soon as it is let in, whatever is in the user's .bashrc.
if SSH_ASKPASS=$0 SSH_ASKPASS_REQUIRE=force ssh -fNq -o NumberOfPasswordPrompts=1 -o NoHostAuthenticationForLocalhost=yes ubuntu@localhost > /dev/null; then
  # A session is a file with a random name, which Caddy looks for.
  session=$(openssl rand -hex 32)
  touch "/run/upbox/caddy/sessions/$session"
  echo "Set-Cookie: __Host-upbox=$session; Path=/; Secure; HttpOnly; SameSite=Strict"
else
  page+=#wrong
fi
printf 'Location: %s\n\n' "$page"
