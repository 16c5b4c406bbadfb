# A machine on which `sudo python emulation/run.py` works right after `vagrant ssh`.
# SLICEBED_BOX and SLICEBED_BOX_URL choose another box: any with Debian 12 or Ubuntu 24.04.
Vagrant.configure("2") do |config|
  config.vm.box = ENV.fetch("SLICEBED_BOX", "debian/bookworm64")
  config.vm.box_url = ENV["SLICEBED_BOX_URL"] if ENV["SLICEBED_BOX_URL"]
  config.vm.hostname = "slicebed"
  config.vm.synced_folder ".", "/vagrant", rsync__exclude: [".venv/", "runs/"]

  %w[virtualbox libvirt].each do |provider|
    config.vm.provider provider do |machine|
      machine.cpus = 2
      machine.memory = 4096
    end
  end

  # It runs at every start, because the mount of .venv does not outlast a reboot.
  config.vm.provision "shell", run: "always",
    inline: "bash /vagrant/scripts/provision-vm /vagrant vagrant",
    env: { "PIP_EXTRA_INDEX_URL" => "https://download.pytorch.org/whl/cpu" }
end
