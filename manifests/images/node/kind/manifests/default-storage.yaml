# kind applies this file, and turns the provisioner on in the controller manager.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations:
    storageclass.kubernetes.io/is-default-class: "true"
provisioner: kubernetes.io/host-path
# As on the stock node, a claim stays Pending until a pod uses it.
volumeBindingMode: WaitForFirstConsumer
