/** The model for tests and trials of the whole product: it is quick, and often wrong. */
export const SMALLEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct";
