# For the node image that `--sources packages` assembles.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking:
  # The image brings its own CNI file.
  disableDefaultCNI: true
kubeadmConfigPatches:
  # Fair queues between clients cost more time than they save on a cluster of one user.
  # Under the usual limit on its bursts of requests, the controller manager takes 5 s to start.
  # The tags are those of recipes.toml. kubeadm also picks etcd's flags by its tag.
  - |
    kind: ClusterConfiguration
    dns:
      imageTag: v1.8.4
    etcd:
      local:
        imageTag: 3.5.16-0
        extraArgs:
          unsafe-no-fsync: "true"
    apiServer:
      extraArgs:
        enable-priority-and-fairness: "false"
    controllerManager:
      extraArgs:
        leader-elect: "false"
        kube-api-burst: "300"
    scheduler:
      extraArgs:
        leader-elect: "false"
  # Lowering an OOM score takes CAP_SYS_RESOURCE, which some hosts withhold.
  - |
    kind: KubeletConfiguration
    cgroupDriver: cgroupfs
    cgroupRoot: /
    oomScoreAdj: 0
    serializeImagePulls: false
  - |
    kind: KubeProxyConfiguration
    oomScoreAdj: 0
