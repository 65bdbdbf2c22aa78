# For kindest/node. Nothing here changes what a lesson observes.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
kubeadmConfigPatches:
  # One node has nobody to elect, and on a busy machine a lost lease would restart the controllers.
  # Under the usual limit on its bursts of requests, the controller manager takes 5 s to start.
  - |
    kind: ClusterConfiguration
    controllerManager:
      extraArgs:
        leader-elect: "false"
        kube-api-burst: "300"
    scheduler:
      extraArgs:
        leader-elect: "false"
  # Where packets are dropped a pull hangs, and in a queue it would hold up every other pod's.
  - |
    kind: KubeletConfiguration
    serializeImagePulls: false
containerdConfigPatches:
  # kindlab steers the node's own pulls through this folder.
  - |
    [plugins."io.containerd.grpc.v1.cri".registry]
      config_path = "/etc/containerd/certs.d"
