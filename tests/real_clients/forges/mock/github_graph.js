// Validates and executes GraphQL requests against GitHub's published schema, one JSON line in and one out.
//
// A request brings all the data as `root`. There a list stands for a connection, and a field that takes a
// number or an id is an object by that key. Mutations are handed back for the caller to carry out.

const fs = require('fs');
const file = fs.realpathSync(process.argv[1]);
const { buildSchema, graphqlSync } = require('module').createRequire(file)('graphql');
const schema = buildSchema(fs.readFileSync(file, 'utf8'), { assumeValid: true });

function connection(items, { first, last, after }) {
  const size = first ?? last;
  if (!(size >= 1 && size <= 100)) throw new Error('A connection needs `first` or `last`, from 1 to 100.');
  const start = last ? Math.max(0, items.length - last) : Number(after ?? 0);
  const end = Math.min(items.length, start + size);
  return { nodes: items.slice(start, end), pageInfo: { hasNextPage: end < items.length, endCursor: `${end}` } };
}

require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { query, variables, root } = JSON.parse(line);
  const mutations = [];
  const fieldResolver = (source, args, _, { fieldName, parentType, returnType }) => {
    const value = source[fieldName];
    if (parentType === schema.getMutationType()) {
      mutations.push({ name: fieldName, input: args.input });
      return {};
    }
    if (/Connection!?$/.test(`${returnType}`)) return connection(value, args);
    const key = args.number ?? args.id ?? (args.owner && `${args.owner}/${args.name}`);
    if (key !== undefined && !value[key]) throw new Error(`Could not resolve to a ${returnType}: ${key}.`);
    return key === undefined ? value : value[key];
  };
  const { data, errors } = graphqlSync({ schema, source: query, variableValues: variables, rootValue: root, fieldResolver });
  const typed = ({ message }) => ({ message, type: message.startsWith('Could not resolve') ? 'NOT_FOUND' : undefined });
  console.log(JSON.stringify({ answer: { data, errors: errors?.map(typed) }, mutations }));
});
