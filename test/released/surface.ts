// What a program can rely on, as lists of names.

function commandsOf(command, path = []) {
  const own = [
    ...command.options.flatMap(({ short, long }) => [short ?? [], long].flat()),
    ...command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices),
  ];
  const name = [...path, command.name()];
  return [[name.join(" "), own], ...command.commands.flatMap((each) => commandsOf(each, name))];
}

/** The dotted path of every field of a JSON schema, and `path=value` for every value of an enum. */
function fieldsOf(schema = {}, path, document) {
  if (schema.$ref)
    return fieldsOf(
      schema.$ref
        .split("/")
        .slice(1)
        .reduce((part, key) => part[key], document),
      path,
      document,
    );
  return [
    ...(schema.enum ?? []).map((value) => `${path}=${value}`),
    ...[schema.anyOf ?? [], schema.oneOf ?? [], schema.allOf ?? [], schema.items ?? []]
      .flat()
      .flatMap((each) => fieldsOf(each, path, document)),
    ...Object.entries(schema.properties ?? {}).flatMap(([name, each]) => [
      `${path}.${name}`,
      ...fieldsOf(each, `${path}.${name}`, document),
    ]),
  ];
}

function routesOf(document) {
  return Object.entries(document.paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, { parameters = [], requestBody, responses }]) => {
      const [status, { content }] = Object.entries(responses)[0];
      const query = parameters.filter((parameter) => parameter.in === "query");
      const fields = [
        status,
        ...query.flatMap(({ name, schema }) => [`query.${name}`, ...fieldsOf(schema, `query.${name}`, document)]),
        ...fieldsOf(requestBody?.content["application/json"]?.schema, "body", document),
        ...fieldsOf(content?.["application/json"]?.schema, "reply", document),
      ];
      return [`${method.toUpperCase()} ${path}`, fields];
    }),
  );
}

/** From the command-line program, the names of the settings, the OpenAPI document and MCP's list of tools. */
export function surfaceOf({ program, settings, document, tools }) {
  const problem = document.components.responses.Problem.content["application/problem+json"].schema;
  return Object.fromEntries(
    [
      ...commandsOf(program),
      ["settings", settings],
      ...routesOf(document),
      ["problem", fieldsOf(problem, "reply", document)],
      ...tools.map(({ name, inputSchema, outputSchema }) => [
        `MCP ${name}`,
        [...fieldsOf(inputSchema, "input"), ...fieldsOf(outputSchema, "reply")],
      ]),
    ].map(([name, parts]) => [name, [...new Set(parts)]]),
  );
}
