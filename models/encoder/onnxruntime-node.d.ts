// This release ships no types. It is pinned because later ones download GPU libraries while they install.
declare module "onnxruntime-node" {
  export * from "onnxruntime-common";
}
