import protobuf from "protobufjs";

/** The fields of the ONNX format that Postbag writes. */
const SCHEMA = `syntax = "proto2";
  message Model { optional int64 irVersion = 1; optional Graph graph = 7; repeated Opset opsets = 8; }
  message Opset { optional string domain = 1; optional int64 version = 2; }
  message Graph { repeated Node nodes = 1; optional string name = 2; repeated Tensor constants = 5;
                  repeated Value inputs = 11; repeated Value outputs = 12; }
  message Node { repeated string inputs = 1; repeated string outputs = 2; optional string operator = 4;
                 repeated Attribute attributes = 5; optional string domain = 7; }
  message Attribute { optional string name = 1; optional float float = 2; optional int64 int = 3;
                      repeated int64 ints = 8; optional int32 type = 20; }
  message Tensor { repeated int64 shape = 1; optional int32 type = 2; optional string name = 8; optional bytes data = 9; }
  message Value { optional string name = 1; optional Type type = 2; }
  message Type { optional TensorType tensor = 1; }
  message TensorType { optional int32 element = 1; }`;

const ELEMENT = { float: 1, int8: 3, int64: 7 };
const ATTRIBUTE = { float: 1, int: 2, ints: 7 };
const RUNTIME_DOMAIN = "com.microsoft";

type Data = Float32Array | Int8Array | BigInt64Array;

/** Builds an ONNX graph. Each method returns the name of the value that it adds. */
export class OnnxGraph {
  private readonly nodes: object[] = [];
  private readonly constants: object[] = [];
  private readonly inputs: object[] = [];

  integerInput(name: string): string {
    this.inputs.push({ name, type: { tensor: { element: ELEMENT.int64 } } });
    return name;
  }

  constant(values: Data, shape: number[]): string {
    const name = `constant${this.constants.length}`;
    const type =
      values instanceof Float32Array ? ELEMENT.float : values instanceof Int8Array ? ELEMENT.int8 : ELEMENT.int64;
    const data = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.constants.push({ name, shape, type, data });
    return name;
  }

  /** An operator whose name starts with `runtime.` is one of ONNX Runtime's own fused ones. */
  apply(operator: string, inputs: string[], settings: Record<string, number | number[]> = {}): string {
    const output = `value${this.nodes.length}`;
    const attributes = Object.entries(settings).map(([name, value]) =>
      Array.isArray(value)
        ? { name, ints: value, type: ATTRIBUTE.ints }
        : Number.isInteger(value)
          ? { name, int: value, type: ATTRIBUTE.int }
          : { name, float: value, type: ATTRIBUTE.float },
    );
    const domain = operator.startsWith("runtime.") ? RUNTIME_DOMAIN : "";
    this.nodes.push({ operator: operator.replace("runtime.", ""), domain, inputs, outputs: [output], attributes });
    return output;
  }

  encode(output: string): Uint8Array {
    const { nodes, constants, inputs } = this;
    const outputs = [{ name: output, type: { tensor: { element: ELEMENT.float } } }];
    const opsets = [
      { domain: "", version: 17 },
      { domain: RUNTIME_DOMAIN, version: 1 },
    ];
    const model = { irVersion: 8, opsets, graph: { name: "postbag", nodes, constants, inputs, outputs } };
    return protobuf.parse(SCHEMA).root.lookupType("Model").encode(model).finish();
  }
}
