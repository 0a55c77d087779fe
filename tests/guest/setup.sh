# Runs in the guest's tree, before that becomes a disk. $1 is the public key that may log in.

echo guest > /etc/hostname
printf '127.0.0.1 localhost guest\n' > /etc/hosts
: > /etc/resolv.conf
printf '[Match]\nType=ether\n[Network]\nAddress=10.0.2.15/24\n' > /etc/systemd/network/guest.network
systemctl enable systemd-networkd
systemctl mask systemd-networkd-wait-online.service serial-getty@ttyS0.service getty@tty1.service
rm -f /etc/systemd/system/timers.target.wants/*  # their work would be a neighbour
echo '/dev/vda / ext4 defaults 0 0' > /etc/fstab

echo 'deb [trusted=yes] file:/srv/packages ./' > /etc/apt/sources.list
rm -f /etc/apt/apt.conf.d/99mmdebstrap

for folder in /etc/skel /root; do
  mkdir -p "$folder/.ssh"
  echo "$1" > "$folder/.ssh/authorized_keys"
done
useradd --create-home --shell /bin/bash plain
useradd --create-home --shell /bin/bash sudoer
echo 'sudoer ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/sudoer
