// This release ships no types. It is pinned because later ones download GPU libraries while they install, which only
// the user's own environment can turn off. Release 1.31 reranks 6% faster, and is three times the size.
declare module "onnxruntime-node" {
  export * from "onnxruntime-common";
}
