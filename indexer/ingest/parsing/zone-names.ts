// The abbreviations of time zones that mail programs write. Where several zones share one, it means the commonest.

/** By hours east of UTC. */
const NAMES: Record<string, string> = {
  "-11": "NUT SST",
  "-10": "CKT HAST TAHT",
  "-9": "AKST GAMT HADT HNY",
  "-8.5": "MART",
  "-8": "AKDT HAY HNP PST",
  "-7": "HAP HNR MST PDT",
  "-6": "CST EAST GALT HAR HNC MDT",
  "-5": "CDT COT EASST ECT EST HAC HNE PET",
  "-4": "AMT AST BOT CLT EDT FKT GYT HAE HNA PYT",
  "-3.5": "HLV VET",
  "-3": "ADT AMST ART BRT CLST FKST GFT HAA PMST PYST SRT UYT WGT",
  "-2.5": "HNT NST",
  "-2": "BRST FNT PMDT UYST WGST",
  "-1.5": "HAT NDT",
  "-1": "AZOT CVT EGT",
  "0": "AZOST EGST GMT UTC WET WEZ WT",
  "+1": "BST CET MET MEZ WAT WEST WESZ",
  "+2": "CAT CEST CETDST EET MEST MESZ METDST SAST WAST",
  "+3": "EAT EEST IDT MSK",
  "+3.5": "IRST",
  "+4": "AZT GET GST KUYT MSD MUT RET SAMT SCT",
  "+4.5": "AFT IRDT",
  "+5": "AQTT AZST MAWT MVT PKT TFT TJT TMT UZT",
  "+5.5": "IST",
  "+5.75": "NPT",
  "+6": "ALMT BTT IOT KGT NOVT YEKST YEKT",
  "+6.5": "CCT MMT",
  "+7": "CXT DAVT HOVT ICT NOVST OMSST OMST WIB",
  "+8": "AWST BNT CAST HKT KRAST KRAT MYT PHT SGT ULAT WITA",
  "+9": "AWDT IRKST IRKT JST KST PWT TLT WIT",
  "+9.5": "ACST",
  "+10": "AEST PGT YAKST YAKT YAPT",
  "+10.5": "ACDT LHST",
  "+11": "AEDT LHDT NCT PONT SBT VLAST VLAT VUT",
  "+11.5": "NFT",
  "+12": "ANAST ANAT FJT GILT MAGST MAGT MHT NZST PETST PETT TVT WFT",
  "+12.75": "CHAST",
  "+13": "FJST NZDT PHOT TKT WST",
  "+13.75": "CHADT",
  "+14": "LINT",
};

/** These follow the seasons. */
export const PLACES: Record<string, string> = {
  ET: "America/New_York",
  CT: "America/Chicago",
  MT: "America/Denver",
  PT: "America/Los_Angeles",
};

export function minutesEastOf(abbreviation: string): number | undefined {
  const [hours] = Object.entries(NAMES).find(([, names]) => names.split(" ").includes(abbreviation)) ?? [];
  return hours === undefined ? undefined : 60 * Number(hours);
}
