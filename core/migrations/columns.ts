// Released migrations use these, so their meaning must not change.
import type { ColumnDefinitionBuilder } from "kysely";

export const required = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.notNull();
export const key = (column: ColumnDefinitionBuilder): ColumnDefinitionBuilder => column.primaryKey().notNull();
export const optionalPartOf = (table: string) => (column: ColumnDefinitionBuilder) =>
  column.references(`${table}.id`).onDelete("cascade");
export const partOf = (table: string) => (column: ColumnDefinitionBuilder) => optionalPartOf(table)(column).notNull();
