// Issue links as people paste them, and the plain form that forge accepts.

export type Issue = {
  /** With no query, fragment or trailing slash: forge would take those for part of the id. */
  url: string;
  /** The same for every spelling of one issue's link. */
  key: string;
  /** The issue's number, or its key in lower case. */
  slug: string;
  /** As forge writes it in request.md. */
  source: 'github_issue' | 'jira_issue' | 'linear_issue';
};

type Form = {
  source: Issue['source'];
  host: RegExp;
  /** Captures what comes before the id, the id, and any title. */
  path: RegExp;
};

const FORMS: Form[] = [
  { source: 'github_issue', host: /github|\.ghe\.com$/, path: /^(\/[\w.-]+\/[\w.-]+\/issues\/)(\d+)\/*$/ },
  { source: 'linear_issue', host: /^linear\.app$/, path: /^(\/[\w-]+\/issue\/)([a-z]\w*-\d+)(\/[\w%.~-]+)?\/*$/i },
  { source: 'jira_issue', host: /./, path: /^((?:\/[\w.~-]+)*\/browse\/)([a-z]\w*-\d+)\/*$/i },
];
const HOSTED = /^(github\.com|linear\.app|[\w-]+\.atlassian\.net)$/;
const MAX_LINK_LENGTH = 4000;

export function parseIssueLink(typed: string): Issue | undefined {
  const link = typed.trim().replace(/^<(.*)>$/, '$1');
  if (link.length > MAX_LINK_LENGTH || !/^https?:\/\/\S+$/i.test(link) || !URL.canParse(link)) return undefined;
  const { protocol, host: typedHost, pathname, username, password } = new URL(link);
  if (username || password) return undefined;
  const host = typedHost.replace(/^www\.(?=github\.com$)/, '');
  for (const form of FORMS) {
    const [, before, id, title = ''] = (form.host.test(host) && form.path.exec(pathname)) || [];
    if (!id) continue;
    const place = `${host}${before}${id.toUpperCase()}`;
    const url = `${HOSTED.test(host) ? 'https:' : protocol}//${place}${title}`;
    return { url, key: place.toLowerCase(), slug: id.toLowerCase(), source: form.source };
  }
  return undefined;
}

const STOCK_FORGE =
  /^https:\/\/(github\.com\/|[^/]+\.atlassian\.net\/browse\/[A-Z]+-\d|linear\.app\/[^/]+\/issue\/[A-Z]+-\d)/;

/** A warning, if the link is one that the plugin as published turns down. */
export function forgeWillRefuse({ url }: Issue): string | undefined {
  if (STOCK_FORGE.test(url)) return undefined;
  const why = HOSTED.test(new URL(url).host)
    ? 'it takes only project keys made of letters'
    : 'it takes only github.com, *.atlassian.net and linear.app';
  return `Stock forge will refuse ${url}: ${why}.`;
}
