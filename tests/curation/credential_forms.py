"""Everyday places of a credential, with `§` for it, and texts that only look like them."""

PASSWORDS = r"""
deploy --password § --verbose
deploy --password=§
deploy --db-password "§"
deploy --pass '§'
gpg --batch --passphrase § -d backup.gpg
keytool -list -storepass § -keystore app.jks
java -Dspring.datasource.password=§ -jar app.jar
Connect-Db -User sa -Password §
msdeploy /user:ci /password:§
cmdkey /add:files /user:ci /pass:§
wget --http-password=§ https://files.corp.io/a
mysql -u root -p§ shop
Run `mysqldump -h db -uroot -p'§' shop` first.
docker exec db /usr/bin/mariadb -p§
curl -u admin:§ https://ci.corp.io
curl -sSu "admin:§" https://ci.corp.io
curl https://ci.corp.io --user=admin:§
curl.exe -X POST \⏎  -u admin:§ \⏎  https://ci.corp.io
curl -d 'user=ann&password=§&next=home' https://corp.io/login
http -a admin:§ corp.io
sshpass -p § ssh -p 2222 ann@host
sshpass -p'§' scp a host:
docker login -u ann -p § registry.corp.io
helm registry login corp.io -u ann -p §
az login --service-principal -u app -p § --tenant corp
redis-cli -h cache -a § ping
redis-cli AUTH §
mongosh -u ann -p § shop
sqlcmd -S db -U sa -P §
sqlplus scott/§@orcl
ldapsearch -D cn=admin -w § -b dc=corp
smbclient //files/share -U ann%§
lftp -u ann,§ files.corp.io
unzip -P § a.zip
7z x -p§ a.7z
openssl pkcs12 -in a.p12 -passin pass:§
ssh-keygen -t ed25519 -N § -f id
htpasswd -bc .htpasswd ann §
plink -pw § ann@host
rabbitmqctl add_user ann §
net use Z: \\files\share /user:ann §
security unlock-keychain -p § build.keychain
echo § | sudo -S make install
echo "§" | docker login -u ann --password-stdin
docker login --password-stdin <<< '§'
ConvertTo-SecureString "§" -AsPlainText -Force
DB_PASS=§ ./migrate
export PGPASSWORD='§'
MYSQL_PWD=§ mysql shop
SSHPASS=§ sshpass -e ssh host
DB_PASSWORD_PROD=§
docker run -e POSTGRES_PASSWORD=§ postgres
$env:DB_PASS = "§"
$password = '§'
[Environment]::SetEnvironmentVariable("DB_PASS", "§", "User")
set DB_PASS=§
set "DB_PASS=§"
setx DB_PASS §
set -gx DB_PASS §
ENV DB_PASS §
gh secret set DEPLOY --body §
gh secret set DEPLOY -b"§"
kubectl create secret generic db --from-literal=url=§
az keyvault secret set --name db --value §
aws ssm put-parameter --name db --value § --type SecureString
pulumi config set dbPassword §
machine api.corp.io login ann password §
machine api.corp.io⏎  login ann⏎  password §
postgres://app:§@db.corp.io/main
redis://:§@cache:6379
https://ann@corp.io:§@git.corp.io/a.git
app:§@tcp(db:3306)/shop
Server=db;User Id=sa;Password=§;Encrypt=true
Driver={SQL};Uid=sa;Pwd=§;
jdbc:mysql://db/shop?user=app&password=§&ssl=true
host=db user=app password=§ dbname=shop
{"user": "ann", "password": "§"}
{\"db_pass\":\"§\"}
db:⏎  password: §⏎  port: 5432
- name: DB_PASSWORD⏎  value: §
password = §
<password>§</password>
<add key="DbPassword" value="§" />
run(["deploy", "--password", "§"])
config["password"] = "§"
requirepass §
useradd -p § ann
mc alias set s3 https://s3.corp.io ann §
wpa_passphrase Home §
xfreerdp /u:ann /p:§ /v:host
fly secrets set STRIPE=§
define('DB_PASSWORD', '§');
page.fill('#password', '§')
DB_PASSWORD=${DB_PASSWORD:-§}
CREATE USER app IDENTIFIED BY '§';
ALTER ROLE app WITH PASSWORD '§';
The password is §.
my password for the staging box is §
The admin password is "§" for now
**Password:** §
""".strip().splitlines()

# Only a value that is made like a password gives these away.
MADE_UP = """
use password § when it asks
I changed the password to § yesterday
use § as the password
The staging login is admin with §, so use that.
log in as admin / § and look
the credentials are admin:§
pw: §
user ann, pass §
the sudo password's §
| password | § |
snowsql -u ann -P §
requests.get(url, auth=("ann", "§"))
smtp.login('ann', '§')
Das Passwort ist §
数据库密码是§
""".strip().splitlines()

TOKENS = r"""
deploy --token §
deploy --token=§
deploy --api-key § --region eu
deploy --client-secret "§"
aws configure set aws_secret_access_key §
aws configure set profile.ci.aws_session_token §
npm config set //npm.corp.io/:_authToken §
npm config set _auth=§
//npm.corp.io/:_authToken=§
git config --global github.token §
yarn config set npmAuthToken §
vault login §
dotnet nuget push a.nupkg -k §
echo § | gh auth login --with-token
STRIPE_KEY=§
SECRET_KEY_BASE=§
AZURE_DEVOPS_PAT=§
curl -u §: https://api.corp.io
curl -H "Authorization: Bearer §" https://api.corp.io
curl -H 'Authorization: Basic §'
Proxy-Authorization: token §
curl -H "X-Api-Key: §"
curl -H "PRIVATE-TOKEN: §"
Cookie: theme=dark; sid=§
Set-Cookie: session=§; Path=/; HttpOnly
curl -b "session=§" https://corp.io
curl --cookie session=§ https://corp.io
https://§@git.corp.io/a.git
https://api.corp.io/v1?access_token=§&page=2
https://maps.corp.io/v1?key=§
https://corp.blob.io/a?sv=2024&sig=§
AccountName=corp;AccountKey=§;EndpointSuffix=core
{"auths": {"corp.io": {"auth": "§"}}}
clientSecret: §
here is the API key: §
the token for staging is §
""".strip().splitlines()

HARMLESS = r"""
mkdir -p build/out && cp -p a b && ssh -p 2222 host
docker run -p 80:80 -u 1000:1000 nginx
docker login corp.io && docker run -p 8080:80 app
mysql -u root -p shop
mysql -P3306 -h db --password
psql -p 5432 -U app --no-password shop2024
docker run -u app -p 8080:80/tcp a && mysql -u app -P 3306
Pass python3.12 to uv, and pass item42 on.
git push -u origin main:main
curl -fsSL https://corp.io/a | sort -u a:b
llm --max-tokens 100 --token-limit 4096 --tokenizer cl100k_base
max_tokens=100000 token_count: 12345678
deploy --token $TOKEN --password "$DB_PASS" --api-key ${KEY}
deploy --password <password> --api-key YOUR_KEY --token ***
deploy --password %DB_PASS% --token $env:TOKEN --secret {{ secrets.A }}
deploy --password-file /run/secrets/db --key server.key
docker build --secret id=npm,src=.npmrc .
mysql -p"$MYSQL_PWD" and curl -u "$USER:$TOKEN" and sshpass -p "$(pass show a)"
curl -u user:<token> https://corp.io
echo "$TOKEN" | docker login --password-stdin
gh secret set DEPLOY < key.txt
Authorization: Bearer $TOKEN
Cookie: session=<id>; theme=dark
PWD=/home/ann/shop2 OLDPWD=/tmp
--- PASS: TestLogin2 (0.01s)
proxy_pass http://127.0.0.1:8080;
password: str
password: z.string().min(8),
user.password = hashed_password
Pass --password on the command line only in tests.
The --token flag is required, and the password is optional.
The password is hashed with argon2id, and the token is base64url.
If the password is wrong, log in with OAuth2 instead.
Set the password to at least 12 characters.
Pin the version to 1.2.3, and pass the key to sha256sum.
Keep the token in `GITHUB_TOKEN` and the password in the vault.
The cache key is 3f786850e387550fdab836ed7e6dc881de23001b.
""".strip().splitlines()

PASSWORDS = [form.replace("⏎", "\n") for form in PASSWORDS]
